"""Reports: one offline page for a campaign or a study, and its figures as files."""
