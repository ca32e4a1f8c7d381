export const provenance = {};
