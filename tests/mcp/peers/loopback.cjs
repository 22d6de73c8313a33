// Loaded before the everything server, which would listen on every address and not say on which port.
const net = require("node:net");

const { listen } = net.Server.prototype;
net.Server.prototype.listen = function (port) {
  return listen.call(this, Number(port), "127.0.0.1", () => {
    process.stdout.write(`http://127.0.0.1:${this.address().port}/mcp\n`);
  });
};
console.log = () => {};
