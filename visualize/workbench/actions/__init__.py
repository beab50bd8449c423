"""What each of the page's commands does to the session. An action may return a notice for the user."""
