"""From a query to its ranked, explained answers."""
