/** The template is wrong for every member. */
export class TemplateError extends Error {
  override name = 'TemplateError';

  constructor(
    message: string,
    /** `ContentMissing` can end without an edit, when the BundleContent is applied. */
    readonly reason: 'InvalidTemplate' | 'ContentMissing' = 'InvalidTemplate',
  ) {
    super(message);
  }
}

/** The template cannot be rendered for one member. */
export class RenderError extends Error {
  override name = 'RenderError';
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
