"""What the terminal shows: summaries, progress and the debugger's screen."""
