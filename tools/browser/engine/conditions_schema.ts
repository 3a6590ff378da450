import * as z from "zod";

const headers = z.record(z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/), z.string().regex(/^[^\r\n\0]*$/));

function accepts(check: (text: string) => unknown): (text: string) => boolean {
  return (text) => {
    try {
      return text === "" || Boolean(check(text));
    } catch (error) {
      if (error instanceof RangeError) return false;
      throw error;
    }
  };
}

/** The surroundings that pages are shown in. */
export const conditionsSchema = z.strictObject({
  viewport: z.string().regex(/^[1-9]\d{1,3}x[1-9]\d{1,3}$/, "must be WIDTHxHEIGHT, each from 10 to 9999").optional()
    .describe("Such as 1280x720."),
  device: z.string().optional().describe('desktop, mobile, tablet, or a Playwright device such as "Pixel 7".'),
  color_scheme: z.enum(["light", "dark"]).optional().describe("prefers-color-scheme."),
  reduced_motion: z.enum(["reduce", "no-preference"]).optional().describe("prefers-reduced-motion."),
  forced_colors: z.enum(["active", "none"]).optional().describe("forced-colors."),
  contrast: z.enum(["more", "no-preference"]).optional().describe("prefers-contrast."),
  media: z.enum(["screen", "print"]).optional().describe("The CSS media type."),
  user_agent: z.string().regex(/^[^\r\n\0]*$/).optional().describe("The User-Agent."),
  locale: z.string().refine(accepts((it) => new Intl.Locale(it)), "must be a language tag such as de-DE").optional()
    .describe("Such as de-DE."),
  timezone: z.string()
    .refine(accepts((timeZone) => new Intl.DateTimeFormat("en", { timeZone })), "must be a zone such as Asia/Tokyo")
    .optional().describe("Such as Asia/Tokyo."),
  geolocation: z.strictObject({
    latitude: z.coerce.number().min(-90).max(90).describe("Degrees north."),
    longitude: z.coerce.number().min(-180).max(180).describe("Degrees east."),
  }).optional().describe("Where the page is told it is."),
  permissions: z.array(z.enum(["geolocation", "notifications", "clipboard-read", "clipboard-write"])).optional()
    .describe("What pages are granted."),
  offline: z.boolean().optional().describe("Act as if there were no connection."),
  headers: headers.optional().describe("Sent with every request, to every host."),
  ignore_https_errors: z.boolean().optional().describe("Accept a development server's own certificate."),
});

export const mockSchema = z.strictObject({
  url: z.string().min(1).describe("A path such as /api/user, or a glob such as **/*.png."),
  method: z.string().optional().describe("Only this method."),
  status: z.int().min(200).max(599).optional().describe("200 by default."),
  json: z.unknown().optional().describe("The body, as JSON."),
  body: z.string().optional().describe("The body, as text."),
  content_type: z.string().optional().describe("The body's type."),
  headers: headers.optional().describe("Response headers."),
  abort: z.boolean().optional().describe("Fail the request."),
});

export type Conditions = z.output<typeof conditionsSchema>;
export type Mock = z.output<typeof mockSchema>;
