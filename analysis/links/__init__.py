"""Link collection and redirect resolution for all network modes."""
