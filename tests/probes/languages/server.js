// An HTTP server and its client. Each write to "answers" holds the stack that makes it.
const fs = require('fs');
const http = require('http');

const answers = fs.openSync('answers', 'w');
Error.stackTraceLimit = Infinity;
Error.prepareStackTrace = (_, sites) =>
  sites
    .filter((site) => site.getFileName() && !site.isAsync())
    .map((site) => `${site.getFunctionName()} ${site.getFileName()} ${site.getLineNumber()}`)
    .join('\n');

function answer() {
  fs.writeSync(answers, new Error().stack);
}

function* generate() {
  yield answer();
}

class Order {
  constructor() {
    answer();
  }

  async pay() {
    await null;
    answer();
  }
}

const größe = () => answer();

const server = http.createServer(function handle(_, response) {
  [...generate()];
  [1, 2].forEach(größe);
  new Order().pay();
  answer();
  response.end();
});

function ask(left) {
  if (!left) process.exit(0);
  const options = { host: '127.0.0.1', port: server.address().port };
  http.get(options, (response) => response.resume().on('end', () => ask(left - 1)));
}

server.listen(0, '127.0.0.1', () => ask(+process.argv[2]));
