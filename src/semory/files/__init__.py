"""Reading and writing: tables, pictures, RDF and saved models."""
