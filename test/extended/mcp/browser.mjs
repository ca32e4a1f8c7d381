#!/usr/bin/env node
// Stands in for a user whose browser is already signed in: it opens the page and follows the redirect.
await fetch(process.argv[2]);
