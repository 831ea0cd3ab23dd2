// Returns the page as HTML, with its open shadow trees and the frames that its scripts wrote.
// It runs in an isolated world, where the page cannot have replaced any built-in.
(maxLength) => {
  const inertDocument = document.implementation.createHTMLDocument("");

  const cloneChildren = (root, isUrlChanged) => {
    const div = inertDocument.createElement("div");
    for (const child of root.childNodes) div.append(cloneTree(child, isUrlChanged));
    return div;
  };

  const cloneTree = (node, isUrlChanged) => {
    const clone = inertDocument.importNode(node, false);
    if (node.nodeType !== Node.ELEMENT_NODE) return clone;
    if (node instanceof HTMLTemplateElement) return clone;
    const tag = node.localName;
    // With scripts on, its content is a text node. The HTML parser extracts the links in it.
    if (tag === "noscript" && !node.firstElementChild) {
      try {
        clone.innerHTML = node.textContent;
      } catch {
        // The page's policy forbids markup from strings.
      }
      return clone;
    }
    if ((tag === "a" || tag === "area") && typeof node.href === "string" && node.href) {
      // A query is encoded in the page's own encoding, which the clone no longer has.
      if (isUrlChanged || /[^\0-\x7f]/.test(node.getAttribute("href"))) {
        clone.setAttribute("href", node.href);
      }
    }
    if (tag === "iframe" && node.contentDocument?.body?.hasChildNodes()) {
      const frameContent = cloneChildren(node.contentDocument.body, true);
      for (const name of ["id", "class", "style", "hidden"]) {
        if (node.hasAttribute(name)) frameContent.setAttribute(name, node.getAttribute(name));
      }
      if (node.hasAttribute("src")) frameContent.prepend(clone);
      return frameContent;
    }
    if (node.shadowRoot) clone.append(cloneChildren(node.shadowRoot, isUrlChanged));
    for (const child of node.childNodes) clone.appendChild(cloneTree(child, isUrlChanged));
    return clone;
  };

  if (!location.protocol.startsWith("http") || !document.documentElement) return null;
  // After pushState, relative links no longer resolve against the requested URL.
  const isUrlChanged = performance.getEntriesByType("navigation")[0]?.name !== document.URL;
  const doctype = document.compatMode === "CSS1Compat" ? "<!doctype html>" : "";
  const html = doctype + cloneTree(document.documentElement, isUrlChanged).outerHTML;
  return html.slice(0, maxLength + 1).toWellFormed();
}
