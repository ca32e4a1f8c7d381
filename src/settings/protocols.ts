export const protocols = {};
