import { ModelrigError } from "../base/errors.js";
import { createModels } from "../models/create-models.js";
import type { ModelSource } from "../models/model.js";
import type { Project } from "../project/load-project.js";
import { findRoute } from "../project/load-routes.js";
import { storesContent } from "../project/route.js";
import { openRecording, recordedModels, withStandInFor } from "../trials/recording.js";

export interface RecordingFiles {
  record?: string;
  replay?: string;
}

export interface RecordedRun {
  models: ModelSource;
  /** The model that a replay stands for. */
  candidate: string | undefined;
  close(): void;
}

/** Models for one route call, whose replies are saved to a file or read from one. A reply is saved before it is restored. */
export function openRecordedRun(project: Project, routeName: string, { record, replay }: RecordingFiles): RecordedRun {
  if (record && !storesContent(findRoute(project, routeName))) {
    const message = `${routeName} stores no content, being phi or zero_retention, and --record would keep its answer.`;
    throw new ModelrigError("route/no-recording", message);
  }
  const candidate = replay && !record ? recordedModels(replay)[0] : undefined;
  const { wrap, close } = openRecording({ record, replay });
  const { providers } = project.config;
  const models = createModels({ providers: candidate ? withStandInFor(candidate, providers) : providers });
  return { models: (id) => wrap(models(id), "run"), candidate, close };
}
