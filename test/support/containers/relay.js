// Lets a test connect to an address within the hosts: node relay.js SOCKET HOST PORT
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

const [socket, host, port] = process.argv.slice(2);

createServer((client) => pipeline(client, connect(Number(port), host), client, () => undefined)).listen(socket);
