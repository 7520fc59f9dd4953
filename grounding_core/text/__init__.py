"""Reading text: Markdown regions, sentences, words and the values they spell."""
