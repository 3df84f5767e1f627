//! The HTML report, its figures and its LaTeX tables.
