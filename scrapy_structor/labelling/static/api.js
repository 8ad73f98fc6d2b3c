async function fetchJson(path, options) {
  const response = await fetch(`/api/${path}`, options).catch(() => {
    throw new Error("scrapy structor-label is not running. Earlier changes are saved.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export const getJson = (path) => fetchJson(path);

export const postJson = (path, body = {}) =>
  fetchJson(path, { method: "POST", body: JSON.stringify(body) });
