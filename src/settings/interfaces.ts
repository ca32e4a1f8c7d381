export const interfaces = {};
