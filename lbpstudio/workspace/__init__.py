"""What is open and selected, and the results shown for it. No Qt."""
