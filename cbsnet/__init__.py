"""Find cracks, spalling and exposed rebar in photos of concrete."""
