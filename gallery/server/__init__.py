"""The local web server and the watcher."""
