import fc from 'fast-check';
import { toApiError } from '../../../../dist/src/platform/kube/api-error.js';
import { holds } from '../../../support/properties.js';

const messageOf = (message, longest) => toApiError(422, JSON.stringify({ message }), longest).message;
const refusal = (value) =>
  `Job.batch "a" is invalid: [spec.template: Invalid value: ${value}: field is immutable, b: Invalid value: 1: no]`;

test('the reason outlasts a value of any size and content', () => {
  const hostile = fc.string({ unit: fc.constantFrom(...'{}[]():,"\\ ', 'Invalid value: ') });
  holds(hostile, fc.boolean(), (text, isText) => {
    const long = text + 'x'.repeat(500);
    expect(messageOf(refusal(JSON.stringify(isText ? long : { [text]: [long] })), 200)).toBe(refusal('…'));
  });
});

test("so it does a value in Go's syntax, as older servers write it", () => {
  const value = `core.PodSpec{Volumes:[]core.Volume(nil), Labels:map[string]string{"a":"}: b"}, Deadline:(*int64)(nil)}`;
  expect(messageOf(refusal(value))).toBe(refusal('…'));
});

test.each([refusal('"team blue"'), refusal('{"app":"web"}'), `Invalid value: {${'never closed: '.repeat(20)}`])(
  'a short value stays, and so does what is no value: %s',
  (message) => expect(messageOf(message)).toBe(message),
);
