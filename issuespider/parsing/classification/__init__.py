"""Classifies a parsed page as content, a redirect stub, a bot check or a placeholder."""
