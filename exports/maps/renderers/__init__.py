"""Plotly and Matplotlib renderers."""
