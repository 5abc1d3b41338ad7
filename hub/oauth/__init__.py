"""OAuth and OpenID Connect, on Authlib. It is large, so only `addresses` may be imported at start-up."""
