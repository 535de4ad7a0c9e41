"""What is made from stored results alone."""
