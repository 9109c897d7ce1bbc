// Shows the script tag on the try page. Behind a proxy, only the browser knows the bot's address.
const { src, dataset } = document.querySelector("script[data-site]");
document.getElementById("tag").textContent =
  `<script src="${src}" data-site="${dataset.site}" async></script>`;
document.getElementById("local").hidden = !/^(localhost|127\.[\d.]+|\[::1\])$/.test(
  location.hostname,
);
