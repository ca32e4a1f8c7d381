// Which addresses a fetch may reach.
import ipaddr from "ipaddr.js";
import { SwornError } from "../../plugin/index.ts";

/** Only this part of IPv6 is given out on the internet. */
const GLOBAL = ipaddr.parseCIDR("2000::/3");

/** On a network with only IPv6, every IPv4 host has an address of the NAT64 form. */
function plain(address: string) {
  const parsed = ipaddr.process(address);
  return parsed.range() === "rfc6052" ? ipaddr.fromByteArray(parsed.toByteArray().slice(12)) : parsed;
}

export function isPublic(address: string): boolean {
  const parsed = plain(address);
  return parsed.range() === "unicast" && (parsed.kind() === "ipv4" || parsed.match(GLOBAL));
}

/** An entry is a name or an address, with or without a port, or a range such as `10.0.0.0/8`. */
function covers(entry: string, url: URL, address: string): boolean {
  const parsed = plain(address);
  if (ipaddr.isValidCIDR(entry)) {
    const range = ipaddr.parseCIDR(entry);
    return parsed.kind() === range[0].kind() && parsed.match(range);
  }
  const port = url.port || (url.protocol === "https:" ? 443 : 80);
  return [url.hostname, String(parsed)].some((name) => [name, `${name}:${port}`].includes(entry.toLowerCase()));
}

/** Throws unless every address that the URL's host stands for is public or allowed. */
export function checkAddresses(url: URL, addresses: string[], allowed: string[]): void {
  const barred = addresses.find(
    (address) => !isPublic(address) && !allowed.some((entry) => covers(entry, url, address)),
  );
  if (!barred) return;
  const remedy = `The user can allow it by adding "${url.host}" to the setting privateHosts.`;
  throw new SwornError("denied", `${url.host} is at the private address ${barred}, so it was not fetched. ${remedy}`);
}
