"""The built-in methods. Each follows the protocol for users: function(sample, rng, **options)."""
