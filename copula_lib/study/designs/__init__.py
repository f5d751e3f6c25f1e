"""What each simulation study draws, shows to a method, and records."""
