import fc from 'fast-check';
import { invalidFields } from '../../../../dist/src/delivery/executor/refusals.js';
import { censorRefusal } from '../../../../dist/src/delivery/secrets/censor.js';
import { ApiError } from '../../../../dist/src/platform/kube/api-error.js';
import { holds } from '../../../support/properties.js';

const WEBHOOK = 'admission webhook "check.example.com" denied the request';
const POLICY = `secrets "tls" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request`;
const RBAC =
  'secrets "tls" is forbidden: User "system:serviceaccount:clusterbus-system:clusterbus-agent" cannot patch ' +
  'resource "secrets" in API group "" in the namespace "shop"';

test('G10: what a server adds to a refusal of a Secret makes no difference to what is reported', () => {
  const start = fc.constantFrom('HTTP 502', 'Secret "tls" is invalid', WEBHOOK, POLICY, RBAC);
  const censored = (code, before, quoted) => {
    const causes = [
      { field: `data[${quoted}]`, reason: 'FieldValueInvalid' },
      { field: `x${quoted}`, reason: `x${quoted}` },
    ];
    const error = censorRefusal(new ApiError(code, `x${quoted}`, `${before}: ${quoted}`, causes));
    return { ...error, message: error.message };
  };
  holds(fc.constantFrom(400, 403, 422, 500), start, fc.oneof(fc.string(), start), (code, before, quoted) => {
    expect(censored(code, before, quoted)).toEqual(censored(code, before, ''));
  });
});

test.each([
  [403, RBAC],
  [404, 'secrets "tls" not found'],
  [404, 'namespaces "shop" not found'],
])("the server's own %d keeps its words: %s", (code, message) => {
  expect(censorRefusal(new ApiError(code, 'Forbidden', message))).toMatchObject({ code, message });
});

test('an immutable field is still told from a webhook that names a field', () => {
  const causes = [{ field: 'type', reason: 'FieldValueInvalid' }];
  const fieldsOf = (message) => invalidFields(censorRefusal(new ApiError(422, 'Invalid', message, causes)));
  expect(fieldsOf('Secret "tls" is invalid: type: field is immutable')).toEqual(causes);
  expect(fieldsOf(`${WEBHOOK}: no`)).toEqual([]);
});
