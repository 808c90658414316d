"""What a person is told: errors, warnings, progress, and how numbers are written."""
