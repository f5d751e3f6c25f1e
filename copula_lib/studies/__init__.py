"""The shipped studies. They use the same contract as a user's study."""
