"""The pictures of the specification, from the sources in docs/diagrams."""
