"""Records to problems, through a throwaway store."""
