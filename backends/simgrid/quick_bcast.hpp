#pragma once

namespace collscope::simulation {

/// Spares SMPI's bcast a survey of the nodes that it does not use, and which takes 2 p^2 messages
/// on each new communicator: minutes at 1024 ranks. The bcast's own messages stay the same. Does
/// nothing if this SimGrid's insides are not the known ones.
void skip_survey_of_nodes_in_bcast();

}  // namespace collscope::simulation
