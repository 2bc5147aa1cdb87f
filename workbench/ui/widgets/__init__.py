"""General-purpose widgets, the theme and modal prompts, all independent of translation."""
