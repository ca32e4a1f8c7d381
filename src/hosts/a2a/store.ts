// The library's store keeps every task for ever. This one forgets the oldest that have ended; the record has them.
import { deserialize, serialize } from "node:v8";
import type { ListTasksRequest, ListTasksResponse, Task } from "@a2a-js/sdk";
import { InMemoryTaskStore, type ServerCallContext, type TaskStore } from "@a2a-js/sdk/server";

const MAX_TASKS = 1000;
const MAX_BYTES = 128 * 2 ** 20;

export class RecentTasks implements TaskStore {
  /** In the order of their last change. */
  private readonly tasks = new Map<string, Buffer>();
  private bytes = 0;

  constructor(private readonly open: { has(id: string): boolean }) {}

  async save(task: Task): Promise<void> {
    const saved = serialize(task);
    this.forget(task.id);
    this.bytes += saved.length;
    for (const id of this.tasks.keys()) {
      if (this.tasks.size < MAX_TASKS && this.bytes <= MAX_BYTES) break;
      if (!this.open.has(id)) this.forget(id);
    }
    this.tasks.set(task.id, saved);
  }

  async load(id: string): Promise<Task | undefined> {
    const saved = this.tasks.get(id);
    return saved && deserialize(saved);
  }

  /** The library knows the filters and the paging. */
  async list(request: ListTasksRequest, context: ServerCallContext): Promise<ListTasksResponse> {
    const all = new InMemoryTaskStore();
    for (const saved of [...this.tasks.values()]) await all.save(deserialize(saved), context);
    return all.list(request, context);
  }

  private forget(id: string): void {
    this.bytes -= this.tasks.get(id)?.length ?? 0;
    this.tasks.delete(id);
  }
}
