export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

const token = new URLSearchParams(location.search).get("token");

/** A POST if there is a body. */
export async function request(path: string, body?: object, signal?: AbortSignal): Promise<Response> {
  const response = await fetch(`/api/${path}`, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: body && JSON.stringify(body),
    signal,
  }).catch(() => {
    throw new Error("The server cannot be reached. Is sworn web still running?");
  });
  if (!response.ok) throw new Refusal(response.status, await response.text());
  return response;
}

export const ask = async <T>(path: string, body?: object): Promise<T> => (await request(path, body)).json();
