import { z } from "zod";

export const NewOrder = z.object({
  item: z.string().trim().min(1, "name an item"),
  quantity: z.int().positive("order at least one"),
});
export type NewOrder = z.infer<typeof NewOrder>;

export interface Order extends NewOrder {
  id: string;
  customer: string;
  placedAt: Date;
}
