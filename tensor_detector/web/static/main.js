// The page. Each part attaches itself to its elements when it is imported.

import { showPacket } from "./camera.js";
import "./found.js";
import { connect } from "./link.js";
import "./objects.js";
import "./overlay.js";
import "./status.js";
import "./teaching.js";
import "./toolbar.js";

connect(showPacket);
