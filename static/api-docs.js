const docs = document.getElementById("docs");

// With no validator, nothing is sent to another site.
SwaggerUIBundle({ url: docs.dataset.schema, domNode: docs, deepLinking: true, validatorUrl: null });
