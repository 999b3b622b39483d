#ifndef closure_wallFriction_H
#define closure_wallFriction_H

#include "turbulenceModel.H"
#include "volFields.H"
#include "wallFvPatch.H"

namespace Foam
{

// The viscous force of the fluid on all walls, over its density.
inline vector wallFriction(const volVectorField& U)
{
    const auto& turbulence = U.db().lookupObject<turbulenceModel>(turbulenceModel::propertiesName);
    vector force = Zero;
    for (const fvPatchVectorField& wall : U.boundaryField())
    {
        const fvPatch& patch = wall.patch();
        if (!isA<wallFvPatch>(patch)) continue;
        force -= sum(turbulence.nuEff(patch.index())*patch.magSf()*wall.snGrad());
    }
    return returnReduce(force, sumOp<vector>());
}

} // namespace Foam

#endif
