import { type ScalarTag, stringify } from 'yaml';

/** All that kubectl takes for a number. That is more than YAML 1.1 has, such as `0o17` and `1_e3`. */
const NUMBER: ScalarTag = {
  tag: 'tag:yaml.org,2002:float',
  default: true,
  test: /^(?=[-+.\d])[-+]?_*(0_*x[\da-f_]+|0_*[ob][-+]?[\d_]+|[\d_]*(\.[\d_]*)?(e[-+_]*\d[\d_]*)?)$/i,
  resolve: Number,
};

/** kubectl reads YAML 1.1, in which a name such as `no` needs quotes. */
export const yamlOf = (value: object): string =>
  stringify(value, { version: '1.1', compat: [NUMBER], lineWidth: 0, aliasDuplicateObjects: false });
