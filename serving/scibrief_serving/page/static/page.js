const byId = (id) => document.getElementById(id);
const blurbForm = byId("blurb-form");
const citationForm = byId("citation-form");

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

const tag = (text, kind = "") => element("span", text, `tag ${kind}`);

async function call(path, body) {
  const key = byId("key").value.trim();
  const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  if (response.status === 401) {
    byId("key-field").hidden = false;
    throw new Error(key ? "The API key is wrong." : "Enter the API key at the top of the page.");
  }
  const answer = await response.json().catch(() => null);
  if (!response.ok) throw new Error(`No result: ${answer?.detail ?? `status ${response.status}`}.`);
  return answer;
}

// `work` fills the result in, and throws what the editor should read instead.
function onSubmit(form, work) {
  const [message, result] = form.nextElementSibling.children;
  const button = form.querySelector("[type=submit]");
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    Object.assign(message, { textContent: "Working…", className: "message", hidden: false });
    result.hidden = button.disabled = true;
    try {
      await work(form.elements);
      message.hidden = true;
      result.hidden = false;
      scrollToFirstCited();
    } catch (error) {
      Object.assign(message, { textContent: error.message, className: "message error" });
    } finally {
      button.disabled = false;
    }
  });
}

function scrollToFirstCited() {
  const paper = byId("sentences");
  paper.scrollTop = (paper.querySelector("mark")?.offsetTop ?? 0) - 60;
}

onSubmit(blurbForm, async (fields) => {
  const { blurb, title, abstract, names } = await call("page/summarize", {
    articles: [{ title: fields.title.value, abstract: fields.abstract.value }],
    words: fields.words.valueAsNumber || null,
    model: fields.model.value || null,
  });
  if (!blurb.summary) throw new Error(`No blurb: ${blurb.detail}.`);
  // The service escapes these three. All other text goes in as text.
  byId("summary").innerHTML = blurb.summary_html;
  byId("source-title").innerHTML = title;
  byId("source-abstract").innerHTML = abstract;
  byId("blurb-notes").replaceChildren(
    tag(`${blurb.summary.split(/\s+/).length} words`),
    tag(`${names.length || "no"} chemical name${names.length === 1 ? "" : "s"}`),
    tag(`model: ${blurb.model}`),
    ...(blurb.status === "fallback" ? [tag(`Taken from the abstract: ${blurb.detail}`, "warning")] : []),
    ...blurb.flags.map((flag) => tag(flag.replaceAll("_", " "), "warning")),
  );
});

onSubmit(citationForm, async (fields) => {
  const { links: [link], sentences } = await call("page/link", {
    papers: [{ text: fields.text.value, citances: [{ text: fields.citance.value }] }],
    linker: fields.linker.value || null,
  });
  if (link.status !== "ok") throw new Error(`No sentences: ${link.detail}.`);
  const facets = () => link.facets.map((facet) => tag(facet, "facet"));
  const count = link.sentence_ids.length;
  byId("facets").replaceChildren(
    ...facets(),
    tag(`${count} sentence${count === 1 ? "" : "s"} of ${sentences.length}`),
    tag(`linker: ${link.linker}`),
  );
  byId("sentences").replaceChildren(
    ...sentences.flatMap(({ id, text }) =>
      link.sentence_ids.includes(id) ? [element("mark", text), " ", ...facets(), " "] : [`${text} `],
    ),
  );
});

blurbForm.elements.example.addEventListener("click", async () => {
  const { article } = await call("static/examples.json");
  blurbForm.elements.title.value = article.title;
  blurbForm.elements.abstract.value = article.abstract;
});

citationForm.elements.example.addEventListener("click", async () => {
  const { paper } = await call("static/examples.json");
  citationForm.elements.text.value = paper.text;
  citationForm.elements.citance.value = paper.citances[0].text;
});

// Without the list, each form still works with the service's default.
async function offerModels() {
  const { models = [], linkers = [] } = await call("v1/models").catch(() => ({}));
  for (const [select, names] of [[blurbForm.elements.model, models], [citationForm.elements.linker, linkers]]) {
    select.replaceChildren(...names.map((name) => new Option(name, name)));
    select.parentElement.hidden = names.length < 2;
  }
}

function showView() {
  const chosen = location.hash === "#citation" ? "citation" : "blurb";
  for (const view of ["blurb", "citation"]) {
    byId(`${view}-view`).hidden = view !== chosen;
    byId(`to-${view}`).ariaCurrent = view === chosen;
  }
}

addEventListener("hashchange", showView);
byId("key").addEventListener("change", offerModels);
showView();
offerModels();
