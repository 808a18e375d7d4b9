/** The server answers this with 404. */
export class NotFound extends Error {}
