"""The addresses for a forgotten password."""

OF_NO_TRIAL = {"api:email"}
PUBLIC = {"forgotten-password", "reset-password", "api:password-resets", "api:password-reset"}
