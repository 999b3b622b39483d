"""What one campaign hands to the next: archives of candidates, language models, and the user's own closures."""
