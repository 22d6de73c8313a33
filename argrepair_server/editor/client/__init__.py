"""What an editor says that it can do, and answers in the forms that it takes."""
