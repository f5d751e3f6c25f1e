"""Steps for the latents, given the regression of one column on the other rows. Any model fits."""
