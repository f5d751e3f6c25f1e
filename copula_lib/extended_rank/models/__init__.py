"""Models for the latents, a file each, and the steps that they share."""
