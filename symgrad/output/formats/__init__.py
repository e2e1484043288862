"""Pages in print: the terminal, LaTeX and PDF, Markdown, HTML and notebooks."""
